.PHONY: test test-images lint speed dashboards paper

# Every test, against real servers. FILTER=Oracle runs those whose name has that word.
test:
	@tools/test '$(FILTER)'

# Builds the container images with buildah, and runs them. It needs root, and several minutes.
test-images:
	@storage=$$(tools/build-images) && CONTAINERS_STORAGE_CONF=$$storage tools/test Tests.Images.

lint:
	@tools/lint

# Writes dashboards/generated, which is committed, from its TypeScript.
dashboards:
	@tools/dashboards

# SciTS against its speed targets. PARTS="ingest queries" runs some of them.
speed:
	@tools/speed $(PARTS)

# The paper's workload at SCALE, cold, beside the thesis's tables. OUT=DIR names the folder for the results.
paper:
	@tools/paper '$(SCALE)' '$(OUT)'
