"""Files in and out: past runs, exports, round sheets, job files and reports."""
