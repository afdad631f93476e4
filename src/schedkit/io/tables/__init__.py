"""Tables in text, workbooks and data frames: job lists, timing logs, optima and crews alike.

`layout` finds the table, `roles` gives each column a role by the words in `vocabulary`, and
`leftovers` asks about the others. A `Column` turns its cells into numbers, durations or dates.
"""
