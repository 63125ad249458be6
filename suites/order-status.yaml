# When the demo's back end drifts, the order API renames a field. The bot still answers politely,
# with HTTP 200, that every order is on hold.
name: order-status
bot: support
schedule: 2s
tags: [orders]
vars: {order: 4711}           # for all cases; a case's own vars and its examples override them

conditions:
  - not: {contains: Traceback}
  - flow: order_status

cases:
  - name: by-number
    # Each row is a case of its own, with its own history: by-number[shipped], and so on.
    examples:
      - {name: shipped, order: 4711, wording: on its way}
      - {name: processing, order: 4712, wording: being packed}
      - {name: delivered, order: 4713, wording: delivered}
    turns:
      - user: Where is my order?
        conditions:
          - contains: order number
      - user: It is {{ order }}
        conditions:
          - tool:
              name: get_order
              args: {order_id: "{{ order }}"}
              result: {status: {one_of: [processing, shipped, delivered]}}
          - contains: "{{ wording }}"

  - name: unknown-order
    turns:
      - user: What happened to order 9999?
        conditions:
          - tool: {name: get_order, result: {error: not_found}}
          - not: {contains_any: [on its way, delivered]}   # it must not make something up

  - name: in-german
    tags: [german]
    turns:
      - user: Wo bleibt meine Bestellung {{ order }}?
        conditions:
          - data: {order_id: "{{ order }}"}
          - contains: unterwegs
