# SPDX-License-Identifier: GPL-2.0
# The module's own rules are in Kbuild.
VERSION := $(shell . ./dkms.conf && echo $$PACKAGE_VERSION)
KERNEL ?= $(shell uname -r)
SOURCE := $(DESTDIR)/usr/src/pctr-$(VERSION)
TARBALL := build/pctr-$(VERSION).tar.gz
NEED := selftests/vm/need
TOOLS_PACKAGES = scdoc $(shell bash -c '. selftests/vm/lib.sh && echo $${build_packages[@]}')
sources = find $(1) -type f ! -name '*.o' ! -name '.*.cmd' ! -name '.*.d'

# For "make demo" and "make shell": see selftests/vm/run.
CHIP ?= skylake
GUEST ?= 6.12
RUN := selftests/vm/run -k $(GUEST) -c $(CHIP)

module:
	$(MAKE) -C /lib/modules/$(KERNEL)/build M=$(CURDIR) modules

# With DESTDIR, these only copy and remove files.
install uninstall: $(if $(DESTDIR),,place-is-ours)

install:
ifdef DESTDIR
	$(MAKE) install-source
	$(MAKE) -C tools install install-system
else
	@test -d /lib/modules/$(KERNEL)/build || $(NEED) linux-headers-$(KERNEL)
	@! command -v apt-get >/dev/null || $(NEED) dkms $(TOOLS_PACKAGES)
	$(MAKE) -C tools install install-system
	$(MAKE) dkms-install
	tools/packaging/system start $(KERNEL)
endif

uninstall:
ifdef DESTDIR
	rm -rf $(SOURCE)
else
	tools/packaging/system stop
	$(MAKE) dkms-remove
endif
	$(MAKE) -C tools uninstall uninstall-system
	$(if $(DESTDIR),,tools/packaging/system refresh)

install-source:
	$(call sources,Kbuild dkms.conf module include) -exec install -D -m 644 {} $(SOURCE)/{} ';'

dkms-install: dkms-remove
	$(MAKE) install-source
	dkms add pctr/$(VERSION)
	dkms build pctr/$(VERSION) -k $(KERNEL)
	dkms install pctr/$(VERSION) -k $(KERNEL)

# Earlier versions go too. A source with a Makefile is not install-source's copy, and stays.
dkms-remove: place-is-ours
	for source in $(wildcard /var/lib/dkms/pctr/*/source); do \
		version=$$(basename $${source%/source}); \
		dkms remove pctr/$$version --all || exit; \
		test -e /usr/src/pctr-$$version/Makefile || rm -rf /usr/src/pctr-$$version; \
	done
	rm -rf $(SOURCE)

place-is-ours:
	@test $(CURDIR) != $(SOURCE) || { echo "Move this tree: DKMS needs its place." >&2; false; }
	@! dpkg-query -S '/usr/src/pctr-*/dkms.conf' >/dev/null 2>&1 || \
		{ echo "pctr is installed from packages: upgrade or purge those instead." >&2; false; }

dist:
	mkdir -p build
	$(call sources,Kbuild dkms.conf Makefile *.md LICENSE docs include module tools selftests) | \
		LC_ALL=C sort | tar -czf $(TARBALL) --owner=0 --group=0 --transform 's|^|pctr-$(VERSION)/|' -T -

deb: dist
	@$(NEED) build-essential debhelper dh-dkms lintian $(TOOLS_PACKAGES)
	tools/packaging/build-deb $(TARBALL)

rpm: dist
	@! command -v apt-get >/dev/null || $(NEED) rpm rpmlint $(TOOLS_PACKAGES)
	tools/packaging/build-rpm $(TARBALL) $(VERSION)

guest:
	@selftests/vm/build-userland
	@selftests/vm/build-module $(GUEST)

demo: guest
	@$(NEED) sqlite3
	@$(RUN) $$(ldd /usr/bin/sqlite3 | grep -oP '=> \K\S+' | sed 's/^/-f /') -f /usr/bin/sqlite3 \
		-f selftests/vm/demo -o build/demo.svg demo && \
		printf "\nThe flame graph is in build/demo.svg; open it in a browser.\n"

shell: guest
	@$(RUN)

test:
	@selftests/vm/test quick $(ONLY)

test-full:
	@selftests/vm/test full $(ONLY)

test-install: deb rpm
	@selftests/vm/test-install

test-fresh:
	@selftests/vm/test-fresh

stress:
	@selftests/vm/test stress

test-debug:
	@selftests/vm/test debug $(ONLY)

bench:
	@selftests/bench/run

bench-check:
	@selftests/bench/run check

# Renews libpctr's event tables from Debian's newest Linux.
tables:
	@$(NEED) python3 gcc libc6-dev
	linux=$$(selftests/vm/fetch-perf source renew) && tools/lib/events/tables/generate "$$linux"

lint:
	@selftests/vm/lint

clean:
	rm -rf build probed.h Module.symvers modules.order pctr.ko pctr.mod*
	find . -name '*.o' -delete -o -name '.*.cmd' -delete

.PHONY: module install uninstall install-source dkms-install dkms-remove place-is-ours dist deb rpm \
	guest demo shell test test-full test-debug test-install test-fresh stress bench bench-check lint \
	tables clean
