.PHONY: test test-images soak fuzz lint speed dashboards paper install package

PREFIX ?= /usr/local

# The C parts' makefiles have their own.
unexport OUT PREFIX DESTDIR

# Every test, against real servers. FILTER=Oracle runs those whose name has that word.
test:
	@tools/test '$(FILTER)'

# Builds the container images with buildah, and runs them. It needs root, and several minutes.
test-images:
	@storage=$$(tools/build-images) && CONTAINERS_STORAGE_CONF=$$storage tools/test .Images.

# The whole platform under faults. It needs root or sudo. PLANTED=yes shows that its oracle finds faults that are planted in the product.
soak:
	@tools/soak $(if $(PLANTED),--planted '$(or $(MINUTES),1)','$(MINUTES)') '$(SEED)'

fuzz:
	@tools/fuzz '$(THOUSANDS)' '$(SEED)'

install:
	@packaging/install '$(PREFIX)' '$(DESTDIR)'

# An archive and a .NET tool package, in OUT or artifacts/packages.
package:
	@packaging/package '$(OUT)'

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
