//! Which addresses a name that nobody has vouched for may lead to.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

/// Whether it is an ordinary address on the internet, and not this machine's, its network's or a metadata service's.
pub fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => is_public_v6(address),
    }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    // "This network", multicast and reserved; carrier NAT; protocol assignments; benchmarks; Azure's host agent.
    let is_special = matches!(
        address.octets(),
        [0 | 224.., ..] | [100, 64..128, ..] | [192, 0, 0, _] | [198, 18 | 19, ..] | [168, 63, 129, 16]
    );
    !(is_special
        || address.is_loopback()
        || address.is_private()
        || address.is_link_local()
        || address.is_documentation())
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    match address.segments() {
        // NAT64 leads to the IPv4 address at its end.
        [0x64, 0xff9b, 0, 0, 0, 0, high, low] => is_public_v4((u32::from(high) << 16 | u32::from(low)).into()),
        // Protocol assignments with Teredo, documentation and 6to4.
        [0x2001, ..0x200 | 0xdb8, ..] | [0x2002, ..] => false,
        [first, ..] => (0x2000..0x3fff).contains(&first),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_ordinary_addresses_are_public() {
        let special = "0.0.0.0 127.8.0.1 10.96.0.1 172.31.0.1 192.168.1.1 169.254.1.1 100.64.0.1 192.0.0.8 192.0.2.1 \
            198.19.0.1 224.0.0.1 255.255.255.255 :: ::1 ::ffff:127.0.0.1 ::10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 \
            fe80::1 fd00::1 ff02::1 2001::1 2001:db8::1 2002:7f00:1::";
        let public = "11.0.0.1 100.128.0.1 172.32.0.1 223.1.1.1 ::ffff:11.0.0.1 64:ff9b::11.0.0.1 2001:200::1 2a00::1";
        for (addresses, expected) in [(special, false), (public, true)] {
            for address in addresses.split_whitespace() {
                assert_eq!(is_public(address.parse().unwrap()), expected, "{address}");
            }
        }
    }
}
