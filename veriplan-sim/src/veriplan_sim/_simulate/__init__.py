"""`veriplan simulate`: inputs → one run or a sample → a report."""
