"""All SQL. Other packages pass connections along, but never build a statement or see a driver's error."""
