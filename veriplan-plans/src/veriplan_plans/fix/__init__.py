"""Why a claim is violated, and the edits that fix it."""
