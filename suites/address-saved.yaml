# Takes nobody's word for it: asks the shop's own API whether the address has changed.
# `shop` is an entry under `backends` in monitor.yaml.
name: address-saved
bot: support
schedule: 2s
tags: [address]
vars: {customer: C-1001}

cases:
  - name: reaches-the-shop
    lock: "{{ customer }}"    # cases that share this test customer never overlap
    # A case with a setup or a teardown has side effects, so it is played on schedule only.
    setup:
      - {backend: shop, method: POST, path: "/customers/{{ customer }}/address/reset"}
    turns:
      - user: I am customer {{ customer }} and now live at Hauptstraße 5, 01067 Dresden
        conditions:
          - flow: address_change
      - user: yes
        conditions:
          - http:
              backend: shop
              path: /customers/{{ customer }}/address
              response: {$.zip: 01067, $.city: Dresden}
              within: 1s      # asked again and again for this long
    teardown:                 # after any outcome
      - {backend: shop, method: POST, path: "/customers/{{ customer }}/address/reset"}
