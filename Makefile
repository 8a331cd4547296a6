.PHONY: test lint speed

# Every test, against real servers. FILTER=Oracle runs those whose name has that word.
test:
	@tools/test '$(FILTER)'

lint:
	@tools/lint

# SciTS against its speed targets. PARTS="ingest queries" runs some of them.
speed:
	@tools/speed $(PARTS)
