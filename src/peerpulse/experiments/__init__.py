"""Features by learners on labelled texts, under one evaluation routine."""
