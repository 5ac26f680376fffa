"""Find drugs, symptoms, conditions and procedures in text."""
