"""botcanary: test conversations with a production chatbot, on a schedule."""
