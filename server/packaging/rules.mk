# make install   honours PREFIX and DESTDIR; make uninstall undoes it
# make deb       builds build/blindpick_VERSION_ARCHITECTURE.deb

PREFIX ?= /usr/local
DEB_MAINTAINER ?= The blindpick authors <root@localhost>

PACKAGING := server/packaging
VERSION := $(shell sed -n 's/.*BLINDPICK_VERSION "\(.*\)"/\1/p' common/base/version.h)
TARGET = $(DESTDIR)$(PREFIX)
COMPLETIONS = $(TARGET)/share/bash-completion/completions
UNITS = $(TARGET)/lib/systemd/system
DEB_ROOT := $(BUILD)/deb

.PHONY: install uninstall deb deb-package

# $(call install_unit,ROLE,COMMAND TEMPLATE)
define install_unit
sed -e '/@COMMAND@/{r $(PACKAGING)/systemd/$(2).in' -e 'd}' $(PACKAGING)/systemd/service.in | \
	sed 's|@ROLE@|$(1)|g; s|@BINDIR@|$(PREFIX)/bin|' > "$(UNITS)/blindpick-$(1).service"
chmod 644 "$(UNITS)/blindpick-$(1).service"
endef

install: all
	install -D -t "$(TARGET)/bin" $(PROGRAMS)
	umask 022 && $(PACKAGING)/write-man-pages $(BIN) "$(TARGET)/share/man/man1"
	install -D -m 644 $(PACKAGING)/completion.bash "$(COMPLETIONS)/blindpick"
	ln -sf blindpick "$(COMPLETIONS)/blindpick-sampler"
	ln -sf blindpick "$(COMPLETIONS)/blindpick-recommender"
	install -d "$(UNITS)"
	$(call install_unit,sampler,daemon)
	$(call install_unit,recommender,daemon)
	$(call install_unit,relay,relay)
	install -D -m 644 $(PACKAGING)/systemd/sysusers.conf "$(TARGET)/lib/sysusers.d/blindpick.conf"
	install -D -m 644 -t "$(TARGET)/share/doc/blindpick" README.md
	install -m 644 LICENSE "$(TARGET)/share/doc/blindpick/copyright"
	install -D -m 644 -t "$(TARGET)/share/doc/blindpick/docs" docs/*.md
	install -D -m 644 -t "$(TARGET)/share/doc/blindpick/docs/figures" docs/figures/*

uninstall:
	cd "$(TARGET)" && rm -rf $(addprefix bin/,$(notdir $(PROGRAMS))) share/man/man1/blindpick*.1 \
		share/bash-completion/completions/blindpick* lib/systemd/system/blindpick-*.service \
		lib/sysusers.d/blindpick.conf share/doc/blindpick

# The packages that the programs need to run, as a Depends line. dpkg-shlibdeps wants a debian/.
$(BUILD)/depends: $(PROGRAMS)
	@mkdir -p $(BUILD)/shlibdeps/debian && touch $(BUILD)/shlibdeps/debian/control
	cd $(BUILD)/shlibdeps && dpkg-shlibdeps --warnings=0 -O $(abspath $^) > found
	sed 's/^shlibs:Depends=//' $(BUILD)/shlibdeps/found > $@

deb:
	@.ci/install-packages build deb
	@$(MAKE) --no-print-directory -s -j$(JOBS) deb-package

deb-package: $(BUILD)/depends
	rm -rf $(DEB_ROOT)
	$(MAKE) install DESTDIR=$(DEB_ROOT) PREFIX=/usr
	strip --remove-section=.comment $(DEB_ROOT)/usr/bin/*
	gzip -9n $(DEB_ROOT)/usr/share/man/man1/*
	install -D -t $(DEB_ROOT)/DEBIAN $(PACKAGING)/debian/postinst $(PACKAGING)/debian/prerm
	cd $(DEB_ROOT) && find usr -type f -exec md5sum {} + > DEBIAN/md5sums
	sed -e "s/@VERSION@/$(VERSION)/; s/@ARCHITECTURE@/$$(dpkg --print-architecture)/" \
		-e "s/@MAINTAINER@/$(DEB_MAINTAINER)/; s/@SIZE@/$$(du -sk $(DEB_ROOT) | cut -f1)/" \
		-e "s/@DEPENDS@/$$(cat $(BUILD)/depends)/" \
		$(PACKAGING)/debian/control.in > $(DEB_ROOT)/DEBIAN/control
	chmod -R u=rwX,go=rX $(DEB_ROOT)
	dpkg-deb --root-owner-group --build $(DEB_ROOT) $(BUILD)
