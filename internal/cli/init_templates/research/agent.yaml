instructions:
  file: instructions.md

tools:
  # Put your own Markdown, PDF, Word or HTML files in documents/.
  - name: documents
    type: hierarchical_document
    description: Search the documents. Try other words if the first search finds nothing.
    source: documents
    search_mode: keyword # hybrid also matches by meaning, and needs an embedding_provider

  - name: critique
    type: prompt
    description: Have a fresh reader check a draft answer against the passages that it rests on.
    template: |
      List each claim in the draft that the passages do not support, or say "All supported".

      Draft:
      {{draft}}

      Passages:
      {{#each passages}}- {{this}}
      {{/each}}
    parameters:
      draft: {type: string}
      passages: {type: array, items: {type: string}}

# "ferrule test" runs these.
test_cases:
  - name: Finds a fact
    input: How many days are daily backups kept? Reply with only the number.
    expected_tools: [documents]
    ground_truth: "35"
    evaluations:
      - metric: numeric
