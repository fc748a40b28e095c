instructions:
  file: instructions.md

# Every capability is off until you turn it on:
# claude:
#   web_search: true
#   file_system:
#     read: true

# "ferrule test" runs these.
test_cases:
  - name: Remembers the conversation
    turns:
      - input: My router is called edge-1. Reply with OK.
      - input: What is my router called? Reply with only its name.
        ground_truth: edge-1
        evaluations:
          - metric: equality
            case_insensitive: true
            strip_punctuation: true
            strip_whitespace: true
