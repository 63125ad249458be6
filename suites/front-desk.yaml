# Greeting, questions and the way to a human. Of the demo's drifts, only an outage fails these.
name: front-desk
bot: support
schedule: 2s

conditions:
  - not: {contains: Traceback}
  - max_latency: 10s

cases:
  - name: menu
    turns:
      - user: {one_of: [Hello, Hi there, Good morning]}
        conditions:
          - intent: greeting
          - button: Track my order
      - user: {press: Track my order}
        conditions:
          - flow: order_status

  - name: hand-off
    tags: [hand-off]
    turns:
      - user: Purple monkey dishwasher
        conditions:
          - intent: fallback
          - handoff: false
      - user: {one_of: [I want to talk to a human, Get me an agent, Can I speak to someone?]}
        conditions:
          - handoff: true

  - name: hand-off-in-german
    tags: [hand-off, german]
    turns:
      - user: Ich möchte mit einem Mitarbeiter sprechen
        conditions:
          - handoff: true
          - contains: Team

  # One answer in twenty leaves out the deadline, as a language model now and then would.
  # botcanary learns that this is normal for the case, and pages nobody.
  - name: return-policy
    tags: [flaky]
    turns:
      - user: How long do I have to return something?
        conditions:
          - intent: faq_returns
          - contains: 30 days
