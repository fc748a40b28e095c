instructions:
  file: instructions.md

tools:
  - name: help
    type: vectorstore
    description: Search the help pages for the rules on delivery, returns and refunds.
    source: data/help.md
    search_mode: keyword # hybrid also matches by meaning, and needs an embedding_provider

  - name: orders
    type: vectorstore
    description: Look up an order by its number, such as A1001.
    source: data/orders.csv
    search_mode: keyword
    id_field: order
    vector_field: [order, item]
    meta_fields: [status, ordered]

  # To act in your own systems, add a Python function or any program:
  # - name: refund
  #   type: function
  #   file: tools.py
  #   function: refund

# "ferrule test" runs these.
test_cases:
  - name: Knows the returns rule
    input: Within how many days can I return an item? Reply with only the number.
    expected_tools: [help]
    ground_truth: "30"
    evaluations:
      - metric: numeric
  - name: Looks up an order
    input: Where is order A1002?
    expected_tools: [orders]
