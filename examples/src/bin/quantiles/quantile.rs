//! Quantiles as exact decimals. In floating point, 0.07 of 100 would round up to 8.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Error, Result, ensure};

const MAX_PLACES: i64 = 1000;

/// The digits from the units on, without trailing zeros.
pub(crate) struct Quantile(Vec<u8>);

impl Quantile {
    /// `ceil(q * count)`, and at least 1.
    pub(crate) fn rank_among(&self, count: usize) -> usize {
        let (mut carry, mut is_exact) = (0, true);
        for digit in self.0[1..].iter().rev() {
            let sum = u128::from(*digit) * count as u128 + carry;
            (carry, is_exact) = (sum / 10, is_exact && sum.is_multiple_of(10));
        }
        (usize::from(self.0[0]) * count + carry as usize + usize::from(!is_exact)).max(1)
    }
}

impl FromStr for Quantile {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let invalid = || format!("--q {text:?} is not a decimal number from 0 to 1, such as 0.999");
        let number = text.trim().trim_start_matches('+');
        let (mantissa, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let all = format!("{whole}{fraction}");
        ensure!(
            !all.is_empty() && all.bytes().all(|byte| byte.is_ascii_digit()),
            invalid()
        );
        let exponent: i32 = exponent.parse().ok().with_context(invalid)?;

        let significant = all.trim_matches('0');
        if significant.is_empty() {
            return Ok(Self(vec![0]));
        }
        // How many places after the units the first significant digit stands.
        let first = (all.len() - all.trim_start_matches('0').len()) as i64 + 1
            - whole.len() as i64
            - i64::from(exponent);
        ensure!(first > 0 || (first == 0 && significant == "1"), invalid());
        ensure!(
            first + significant.len() as i64 - 1 <= MAX_PLACES,
            "--q has more than {MAX_PLACES} decimal places"
        );
        Ok(Self(
            std::iter::repeat_n(0, first as usize)
                .chain(significant.bytes().map(|byte| byte - b'0'))
                .collect(),
        ))
    }
}

impl fmt::Display for Quantile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let places: String = self.0[1..].iter().map(u8::to_string).collect();
        write!(
            f,
            "{}.{}",
            self.0[0],
            if places.is_empty() { "0" } else { &places }
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rank_is_that_of_integer_arithmetic() {
        for thousandths in 0..=1000_usize {
            let q: Quantile = format!("{}.{:03}", thousandths / 1000, thousandths % 1000)
                .parse()
                .unwrap();
            for count in [1, 7, 100, 1000, 151_936, usize::MAX / 1000] {
                assert_eq!(
                    q.rank_among(count),
                    (thousandths * count).div_ceil(1000).max(1)
                );
            }
        }
        assert_eq!(
            "0.5000000000000000000000000000000000000000001"
                .parse::<Quantile>()
                .unwrap()
                .rank_among(100),
            51
        );
    }

    #[test]
    fn any_spelling_of_a_decimal_from_0_to_1_is_read() {
        for (text, plain) in [
            (".5", "0.5"),
            (" 0.070 ", "0.07"),
            ("1.", "1.0"),
            ("0", "0.0"),
            ("1e-3", "0.001"),
            ("+99.9E-2", "0.999"),
            ("0.01e2", "1.0"),
        ] {
            assert_eq!(text.parse::<Quantile>().unwrap().to_string(), plain);
        }
        for text in [
            "",
            ".",
            "1.0001",
            "-0.1",
            "2",
            "10",
            "nan",
            "50%",
            "0.5.1",
            "1e",
            "1e-2000000000",
            "0.2e1",
        ] {
            assert!(text.parse::<Quantile>().is_err(), "{text}");
        }
    }
}
