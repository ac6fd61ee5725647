//! Durations and sizes as people type them.

use std::time::Duration;

const YEAR: f64 = 365.0 * 86_400.0;

pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let unit = |suffix: &str| match suffix {
        "ms" => Some(0.001),
        "" | "s" => Some(1.0),
        "m" => Some(60.0),
        "h" => Some(3600.0),
        _ => None,
    };
    // The cap keeps deadlines from overflowing.
    quantity(text, unit)
        .map(|seconds| Duration::from_secs_f64(seconds.min(YEAR)))
        .ok_or_else(|| "expected a positive time, such as 90, 90s, 30m or 2h".into())
}

pub fn parse_size(text: &str) -> Result<usize, String> {
    let unit = |suffix: &str| {
        let prefix = suffix.strip_suffix("ib").or(suffix.strip_suffix('b'));
        let powers = ["", "k", "m", "g", "t"];
        let power = powers.iter().position(|&p| p == prefix.unwrap_or(suffix))?;
        Some(1024f64.powi(power as i32))
    };
    quantity(text, unit)
        .map(|bytes| bytes as usize)
        .filter(|&bytes| bytes >= 1 << 20)
        .ok_or_else(|| "expected a size of at least 1M, such as 512M or 2G".into())
}

fn quantity(text: &str, unit: impl Fn(&str) -> Option<f64>) -> Option<f64> {
    let number = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let scale = unit(&text[number.len()..].to_ascii_lowercase())?;
    let value = number.trim().parse::<f64>().ok()? * scale;
    (value.is_finite() && value > 0.0).then_some(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_take_an_optional_unit() {
        for (text, seconds) in [
            ("90", 90.0),
            ("90s", 90.0),
            ("30m", 1800.0),
            ("0.5h", 1800.0),
        ] {
            assert_eq!(parse_duration(text).unwrap().as_secs_f64(), seconds);
        }
        assert_eq!(parse_duration("1e300").unwrap().as_secs_f64(), YEAR);
        for text in ["", "0", "-1", "s", "inf", "nan", "3 days", "1e999"] {
            assert!(parse_duration(text).is_err(), "{text}");
        }
    }

    #[test]
    fn sizes_are_binary_and_not_tiny() {
        for text in ["2G", "2g", "2GB", "2GiB", "2048M", "2147483648"] {
            assert_eq!(parse_size(text), Ok(2 << 30), "{text}");
        }
        for text in ["", "512", "G", "-2G", "2X"] {
            assert!(parse_size(text).is_err(), "{text}");
        }
    }
}
