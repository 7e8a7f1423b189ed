//! Rounding to the numbers that people type.

/// The powers of ten that a double holds exactly.
const POWERS: [f64; 23] = [
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18,
    1e19, 1e20, 1e21, 1e22,
];

/// The double nearest to `number` written with this many decimal places (negative for tens, hundreds...).
pub(super) fn to_places(number: f64, places: i32) -> f64 {
    // One division or product of two exact numbers is correctly rounded; otherwise the parser is.
    let rounded = match POWERS.get(places.unsigned_abs() as usize) {
        Some(power) if places >= 0 && (number * power).abs() >= 1e15 => number,
        Some(power) if places >= 0 => (number * power).round() / power,
        Some(power) => (number / power).round() * power,
        None => {
            let digits = (number * 10f64.powi(places)).round();
            format!("{digits}e{}", -places).parse().unwrap_or(number)
        }
    };
    if rounded.is_finite() { rounded + 0.0 } else { number }
}

/// The decimal places that leave `digits` significant digits in a number of this size.
pub(super) fn places_for(size: f64, digits: i32) -> i32 {
    if size == 0.0 { 0 } else { digits - size.abs().log10().ceil().clamp(-280.0, 280.0) as i32 }
}

pub(super) fn to_digits(number: f64, digits: i32) -> f64 {
    to_places(number, places_for(number, digits))
}

/// The fewest decimal places that write `number` exactly.
pub(super) fn places_of(number: f64) -> i32 {
    let text = format!("{:e}", number.abs());
    let (mantissa, exponent) = text.split_once('e').expect("scientific notation has an exponent");
    let fraction = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len());
    fraction as i32 - exponent.parse::<i32>().expect("the exponent is an integer")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_gives_what_a_person_would_type() {
        assert_eq!(to_places(0.1 + 0.2, 7), 0.3);
        assert_eq!(to_places(123_456.0, -2), 123_500.0);
        assert_eq!(to_digits(1.234_567_89e-18, 7), 1.234_568e-18);
        assert_eq!(to_digits(9.876_543_21e40, 3), 9.88e40);
        assert!(to_places(-1e-9, 3).is_sign_positive());
        assert_eq!([0.05, 1200.0, 1e-18, 0.0].map(places_of), [2, -2, 18, 0]);
    }
}
