# SPDX-License-Identifier: GPL-2.0
# The module's own rules are in Kbuild.
VERSION := $(shell . ./dkms.conf && echo $$PACKAGE_VERSION)
KERNEL ?= $(shell uname -r)
SOURCE := /usr/src/pctr-$(VERSION)
NEED := selftests/vm/need

# For "make demo" and "make shell": see selftests/vm/run.
CHIP ?= skylake
GUEST ?= 6.12
RUN := selftests/vm/run -k $(GUEST) -c $(CHIP)

module:
	$(MAKE) -C /lib/modules/$(KERNEL)/build M=$(CURDIR) modules

install:
	@test -d /lib/modules/$(KERNEL)/build || $(NEED) linux-headers-$(KERNEL)
	@command -v dkms >/dev/null || $(NEED) dkms
	$(MAKE) dkms-install
	modprobe -r pctr
	modprobe pctr

uninstall:
	test ! -d /sys/module/pctr || rmmod pctr
	$(MAKE) dkms-remove

dkms-install: dkms-remove
	find Kbuild dkms.conf module include -type f ! -name '*.o' ! -name '.*' \
		-exec install -D -m 644 {} $(SOURCE)/{} ';'
	dkms add pctr/$(VERSION)
	dkms build pctr/$(VERSION) -k $(KERNEL)
	dkms install pctr/$(VERSION) -k $(KERNEL)

dkms-remove:
	test ! -d /var/lib/dkms/pctr/$(VERSION) || dkms remove pctr/$(VERSION) --all
	rm -rf $(SOURCE)

guest:
	@selftests/vm/build-userland
	@selftests/vm/build-module $(GUEST)

demo: guest
	@$(RUN) -f selftests/vm/demo -o build/demo.svg demo && printf "\nThe flame graph is in build/demo.svg; open it in a browser.\n"

shell: guest
	@$(RUN)

test:
	@selftests/vm/test quick $(ONLY)

test-full:
	@selftests/vm/test full $(ONLY)

stress:
	@selftests/vm/test stress

bench:
	@selftests/bench/run

lint:
	@selftests/vm/lint

clean:
	rm -rf build probed.h Module.symvers modules.order pctr.ko pctr.mod*
	find . -name '*.o' -delete -o -name '.*.cmd' -delete

.PHONY: module install uninstall dkms-install dkms-remove guest demo \
	shell test test-full stress bench lint clean
