# The address change again, with an LLM as the judge and as the customer. It needs `llm` in
# monitor.yaml; without one, the demo leaves it out.
name: address-change-judged
bot: support
schedule: 5m                  # slower than the others, since LLM calls cost money
tags: [address, llm]

# In a goal turn, these hold for each of its exchanges.
conditions:
  - not: {contains: Traceback}

cases:
  - name: step-by-step
    turns:
      - user: I have moved
        conditions:
          - flow: address_change
          - contains: new address
      - user: Hauptstraße 5, 01067 Dresden
        conditions:
          - data: {zip: 01067, city: Dresden}
          - not: {tool: update_address}
      - user: yes
        conditions:
          - tool: {name: update_address, args: {zip: 01067}}
          - matches: 'AC-\d{6}'
          # For what no pattern can check. If the judge is down, the case is inconclusive.
          - judge: The bot confirms the change and promises nothing else.

  - name: impatient-customer
    persona: In a hurry, writes lower-case German with typos.
    turns:
      # One message, in the LLM's own words.
      - user: {generate: Say that you have moved. Do not give the address yet.}
        conditions:
          - flow: address_change
      # As many messages as it takes. The goal is reached when the conditions hold.
      - user: {goal: "Get your address changed to Hauptstraße 5, 01067 Dresden.", max_turns: 6}
        conditions:
          - tool: {name: update_address, args: {zip: 01067}}
