.PHONY: test lint speed

# Every test, against real servers. FILTER=Oracle runs those whose name has that word.
test:
	@tools/test '$(FILTER)'

lint:
	@tools/lint

# The harness against its speed targets. PARTS="null replay" runs some of them.
speed:
	@tools/speed $(PARTS)
