version: "3.1"
nlu:
  - intent: greet
    examples: |
      - hello
      - hello there
      - hi
      - good morning
  - intent: ask_hours
    examples: |
      - when are you open
      - what are your opening hours
      - opening hours
  - intent: send_parcel
    examples: |
      - send a parcel
      - I want to send a parcel
      - please collect a parcel
      - book a pickup
  - intent: inform
    examples: |
      - [2](parcels) parcels
      - [3](parcels) parcels
      - there are [12](parcels) parcels
      - just [1](parcels)
      - from here
      - from my home
  - regex: parcels
    examples: |
      - \b\d+\b
rules:
  - rule: welcome
    steps:
      - intent: greet
      - action: utter_welcome
  - rule: opening hours
    steps:
      - intent: ask_hours
      - action: utter_hours
  - rule: open the form
    steps:
      - intent: send_parcel
      - action: pickup_form
      - active_loop: pickup_form
  - rule: book once the form is full
    condition:
      - active_loop: pickup_form
    steps:
      - action: pickup_form
      - active_loop: null
      - slot_was_set:
          - requested_slot: null
      - action: utter_booked
      - action: utter_goodbye
