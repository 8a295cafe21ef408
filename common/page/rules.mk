# The results page's scripts: their checks, and who embeds them.

LINTERS += lint-page
.PHONY: lint-page

# Debian's eslint keeps its modules where only Debian's own build of Node.js looks.
lint-page:
	tsc --project common/page
	NODE_PATH=/usr/share/nodejs eslint --format unix common/page

$(BUILD)/obj/server/recommender/page_files.o $(BUILD)/obj/client/commands/report/document.o: \
	$(call embedded,common/page/)
