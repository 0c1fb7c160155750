# SPDX-License-Identifier: MIT
# "make rpm" defines pctr_version, from dkms.conf.
Name:           pctr
Version:        %{pctr_version}
Release:        1%{?dist}
Summary:        Performance counters for x86: the command
License:        MIT
Source0:        pctr-%{version}.tar.gz
ExclusiveArch:  x86_64 %{ix86}
BuildRequires:  gcc make pkgconf scdoc
BuildRequires:  binutils-devel elfutils-devel glib2-devel jansson-devel
BuildRequires:  libpfm-devel libzstd-devel ncurses-devel
# It is loaded when an event name needs it, so rpm cannot see that it is used.
Requires:       libpfm
Requires:       pctr-dkms = %{version}-%{release}
Suggests:       bash-completion binutils

%description
pctr drives the performance counters of x86 processors. A count is exact, or
it is an error.

This package has the command that counts and profiles, the service that starts
counters at boot, and the timer that publishes them for Prometheus.

%package dkms
Summary:        Performance counters for x86: the kernel module
License:        GPL-2.0-only
BuildArch:      noarch
Requires:       dkms
Requires(pre):  shadow-utils
Requires(preun): dkms

%description dkms
This package has the source of the pctr module, which DKMS builds for each
kernel whose kernel-devel is installed. It loads the module at boot.

%package -n libpctr
Summary:        Performance counters for x86: the library
Requires:       libpfm
Recommends:     pctr-dkms

%description -n libpctr
This package has the shared library, with which a program measures itself.

%package -n libpctr-devel
Summary:        Performance counters for x86: development files
Requires:       libpctr%{?_isa} = %{version}-%{release}

%description -n libpctr-devel
This package has the headers and the manual page of libpctr.

%prep
%autosetup

%build
%set_build_flags
%make_build -C tools

%install
make -C tools install install-system DESTDIR=%{buildroot} PREFIX=%{_prefix} LIBDIR=%{_libdir}
make install-source DESTDIR=%{buildroot}
rm %{buildroot}%{_libdir}/libpctr.a
# rpm looks for a library's dependencies only if it is executable.
chmod 755 %{buildroot}%{_libdir}/libpctr.so.1

%check
test "$(%{buildroot}%{_bindir}/pctr --version)" = "pctr %{version}"

%posttrans
if [ -d /run/systemd/system ]; then
    systemctl daemon-reload || :
fi

%post
if [ "$1" = 1 ]; then
    systemctl --no-reload --quiet enable pctr.service || :
fi

%preun
if [ "$1" = 0 ]; then
    systemctl --quiet disable --now pctr-textfile.timer pctr.service || :
fi

%pre dkms
getent group pctr >/dev/null || groupadd --system pctr

# Not in %%post: on an upgrade, the old package's %%preun runs after that.
%posttrans dkms
dkms add pctr/%{version} || :
for build in /lib/modules/*/build/Makefile; do
    [ ! -e "$build" ] || dkms install pctr/%{version} -k "$(echo "$build" | cut -d / -f 4)" || :
done
if [ -d /run/udev ]; then
    udevadm control --reload || :
    # The new command and library need the new module.
    if loaded=$(cat /sys/module/pctr/version 2>/dev/null) &&
        built=$(modinfo -F version pctr 2>/dev/null) && [ "$loaded" != "$built" ]; then
        rmmod pctr || echo "pctr: the old module is in use, and stays until the next boot" >&2
    fi
    if [ ! -d /sys/module/pctr ]; then
        if modprobe pctr; then
            systemctl try-restart pctr.service 2>/dev/null || :
        else
            echo "pctr: not loaded; it needs kernel-devel, and under Secure Boot a signature" >&2
        fi
    fi
fi

%preun dkms
if [ "$1" = 0 ] && [ -d /sys/module/pctr ]; then
    rmmod pctr || echo "pctr: the module is in use, and stays until the next boot" >&2
fi
dkms remove pctr/%{version} --all || :

%files
%license LICENSE
%doc README.md CHANGELOG.md docs
%config(noreplace) %{_sysconfdir}/pctr.conf
%{_bindir}/pctr
%{_prefix}/libexec/pctr
%{_prefix}/lib/systemd/system/pctr*
%{_datadir}/bash-completion/completions/pctr
%{_mandir}/man1/*
%{_mandir}/man5/*

%files dkms
%license LICENSE
%{_usrsrc}/pctr-%{version}
%{_prefix}/lib/modules-load.d/pctr.conf
%{_prefix}/lib/sysusers.d/pctr.conf
%{_prefix}/lib/udev/rules.d/60-pctr.rules
%{_mandir}/man4/*

%files -n libpctr
%license LICENSE
%{_libdir}/libpctr.so.1

%files -n libpctr-devel
%{_includedir}/libpctr.*
%{_includedir}/linux/pctr.h
%{_includedir}/pctr-openbsd
%{_libdir}/libpctr.so
%{_libdir}/pkgconfig/libpctr.pc
%{_mandir}/man3/*
