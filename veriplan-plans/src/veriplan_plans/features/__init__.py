"""What Spec Kit and Kiro share: a folder for each feature, with numbered requirements and tasks."""
