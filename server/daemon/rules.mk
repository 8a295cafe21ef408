# The public validator that tests/system/test_openapi.py runs. Without it that test is skipped.

OPENAPI_VALIDATOR := build/tools/openapi/node_modules/.bin/validate-api

.PHONY: openapi-validator
openapi-validator: $(OPENAPI_VALIDATOR)

$(OPENAPI_VALIDATOR):
	@command -v npm >/dev/null || .ci/install-packages npm
	npm install --prefix build/tools/openapi --no-package-lock --no-save --ignore-scripts \
		--no-audit --no-fund --silent @seriousme/openapi-schema-validator@2.11.0
