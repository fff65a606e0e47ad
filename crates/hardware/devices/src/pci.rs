//! PCI bus ids, as users and vendors' tools write them.

/// Splits `[domain:]bus:device[.function]` into the domain and the other three numbers.
pub fn pci_address(text: &str) -> Option<(Option<u32>, [u32; 3])> {
    let hex = |digits: &str| u32::from_str_radix(digits, 16).ok();
    let (slot, function) = text.split_once('.').unwrap_or((text, "0"));
    match slot.split(':').map(hex).collect::<Option<Vec<u32>>>()?[..] {
        [bus, device] => Some((None, [bus, device, hex(function)?])),
        [domain, bus, device] => Some((Some(domain), [bus, device, hex(function)?])),
        _ => None,
    }
}
