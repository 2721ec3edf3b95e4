"""The report: one HTML file whose charts are painted by plotly.js."""
