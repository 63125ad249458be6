"""The LLM client and its budget, the judge and the generated user."""
