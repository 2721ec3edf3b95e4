"""`python -m eigenlens` is the `eigenlens` command."""

from eigenlens.cli.main import main

raise SystemExit(main())
