# Checks that take minutes and a package mirror. Without a Docker engine they need root.

.PHONY: test-image test-bare

test-image:
	@.ci/install-packages test
	@docker compose version >/dev/null 2>&1 || .ci/install-packages compose
	@docker info >/dev/null 2>&1 || .ci/install-packages bare buildah
	$(PYTEST) -s --timeout=0 tests/packaging/check_image.py

test-bare: deb
	@.ci/install-packages test bare
	$(PYTEST) -s --timeout=0 tests/packaging/check_bare.py
