//! `postage GRAMS ZONE` prints the price of a parcel in cents, or exits 1.

fn price(grams: u32, zone: &str) -> Option<u32> {
    if grams < 1 || grams > 20_000 {
        return None;
    }
    let per_kilo = match zone {
        "home" => 120,
        "abroad" => 450,
        _ => return None,
    };
    let kilos = (grams + 999) / 1000;
    let heavy = if kilos > 10 { 800 } else { 0 };
    Some(300 + kilos * per_kilo + heavy)
}

fn main() {
    let mut arguments = std::env::args().skip(1);
    let grams = arguments.next().and_then(|grams| grams.parse().ok());
    match grams.zip(arguments.next()).and_then(|(grams, zone)| price(grams, &zone)) {
        Some(cents) => println!("{cents}"),
        None => std::process::exit(1),
    }
}
