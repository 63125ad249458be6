# The place to start reading. The bot words its replies differently each time, so these cases
# check the state that it reached: the flow, the data that it holds and the tools that it called.
# When the demo's model drifts, the bot still says "changed", but no longer calls the tool.
name: address-change
bot: support
schedule: 2s                  # for the demo; in production, think of 5m
tags: [address]               # botcanary run --tag address

# These hold for every turn of every case.
conditions:
  - not: {contains: Traceback}
  - handoff: false

cases:
  - name: step-by-step
    turns:
      - user: I have moved
        conditions:
          - flow: address_change
          - contains: new address
      - user: Hauptstraße 5, 01067 Dresden
        conditions:
          - data: {zip: 01067, city: Dresden}   # values mean what is typed: 01067 is not 1067
          - not: {tool: update_address}         # nothing is saved before the customer agrees
      - user: yes
        conditions:
          - tool: {name: update_address, args: {zip: 01067}}
          - matches: 'AC-\d{6}'

  - name: corrects-a-typo
    turns:
      - user: Please change my address to Hauptstraße 5, 01076 Dresden
        conditions:
          - button: [Yes, No]
      - user: No, the postcode is 01067
        conditions:
          - data: {street: Hauptstraße 5, zip: 01067}
          - not: {tool: update_address}
      - user: {press: Yes}
        conditions:
          - tool:
              name: update_address
              args: {zip: 01067}
              result: {status: updated}
              times: 1
        # Keeps a value from this response for later turns.
        capture:
          reference: $.tool_calls[0].result.reference
      - user: What was my reference again?
        conditions:
          - contains: "{{ reference }}"

  - name: in-german
    tags: [german]
    vars: {street: Am Markt 3, zip: 60311, city: Frankfurt am Main}
    turns:
      # Each play picks one wording, so the bot is not tested on a single sentence.
      - user:
          one_of:
            - Ich bin umgezogen
            - Ich möchte meine Adresse ändern
            - Wir ziehen nächste Woche um
        conditions:
          - flow: address_change
          - contains: neue Adresse
      - user: "{{ street }}, {{ zip }} {{ city }}"
        conditions:
          - data: {street: "{{ street }}", zip: "{{ zip }}", city: "{{ city }}"}
      - user: {one_of: [Ja, "Ja, das stimmt", Genau]}
        conditions:
          - tool: {name: update_address, args: {city: "{{ city }}"}}
          - contains: geändert
