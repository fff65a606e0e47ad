//! Registers, spills and memory, from the reports of ptxas and of AMD's clang.

use std::collections::BTreeMap;

use records::Record;

const PTXAS: [(&str, &str); 4] = [
    (" registers", "registers"),
    (" bytes spill stores", "spill_bytes"),
    (" bytes stack frame", "stack_bytes"),
    (" bytes smem", "shared_bytes"),
];
const CLANG: [(&str, &str); 6] = [
    ("VGPRs", "registers"),
    ("SGPRs", "scalar_registers"),
    ("TotalSGPRs", "scalar_registers"),
    ("VGPRs Spill", "spill_bytes"),
    ("ScratchSize [bytes/lane]", "stack_bytes"),
    ("LDS Size [bytes/block]", "shared_bytes"),
];

pub fn describe(log: &str, kernel: Option<&str>, record: &mut Record) {
    let figures = parse(log);
    let kernel = kernel.filter(|name| figures.iter().any(|(function, ..)| function == name));
    let mut highest = BTreeMap::new();
    for (_, field, value) in
        figures.iter().filter(|(function, ..)| kernel.is_none_or(|name| name == *function))
    {
        let known = highest.entry(field).or_insert(0);
        *known = (*value).max(*known);
    }
    for (field, value) in highest {
        record.set_number(field, value);
    }
}

/// Each figure in `log`, as its function's name, its record field and its value.
fn parse(log: &str) -> Vec<(&str, &'static str, u64)> {
    let (mut function, mut figures) = ("", Vec::new());
    for line in log.lines() {
        if let Some((label, value)) = remark(line) {
            if label == "Function Name" {
                function = value;
            } else if let (Some((_, field)), Ok(value)) =
                (CLANG.iter().find(|(known, _)| *known == label), value.parse::<u64>())
            {
                // AMD counts spilled registers, of four bytes each.
                figures.push((
                    function,
                    *field,
                    value.saturating_mul(if label.ends_with("Spill") { 4 } else { 1 }),
                ));
            }
        } else if let Some((_, name)) = line.split_once("Function properties for ") {
            function = name.trim();
        } else if is_ptxas_report(line) {
            for (unit, field) in PTXAS {
                let number =
                    line.split_once(unit).and_then(|(before, _)| before.rsplit(' ').next()?.parse().ok());
                if let Some(number) = number {
                    figures.push((function, field, number));
                }
            }
        }
    }
    figures
}

fn is_ptxas_report(line: &str) -> bool {
    line.starts_with("ptxas info") || line.contains(" bytes stack frame, ")
}

/// The label and value in a line of clang's report.
fn remark(line: &str) -> Option<(&str, &str)> {
    let text = line.split_once("remark: ")?.1;
    let (label, value) = text.split(" [-Rpass").next()?.rsplit_once(": ")?;
    Some((label.rsplit(": ").next()?.trim(), value.trim()))
}

pub fn without_report(log: &str) -> String {
    let mut is_in_remark = false;
    let mut kept = String::new();
    for line in log.split_inclusive('\n') {
        // A remark is followed by its notes and the source line that it is about.
        let is_message = [" warning: ", " error: "].iter().any(|kind| line.contains(kind));
        is_in_remark = remark(line).is_some() || is_in_remark && !is_message;
        if !is_in_remark && !is_ptxas_report(line) && !line.trim().is_empty() {
            kept += line;
        }
    }
    kept
}
