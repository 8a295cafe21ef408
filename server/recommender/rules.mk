# Checks of the results page's scripts.

LINTERS += lint-page
.PHONY: lint-page

# Debian's eslint keeps its modules where only Debian's own build of Node.js looks.
lint-page:
	tsc --project server/recommender/page
	NODE_PATH=/usr/share/nodejs eslint --format unix server/recommender/page
