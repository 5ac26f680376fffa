"""The workbench: a study in the browser, for one researcher on their own machine."""
