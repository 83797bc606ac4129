use std::collections::BTreeMap;
use std::sync::Mutex;

static NAMES: Mutex<BTreeMap<usize, String>> = Mutex::new(BTreeMap::new());

fn put(key: usize, name: &str, age: i64) -> Result<(), &'static str> {
    if age < 0 {
        return Err("negative age");
    }
    println!("\nstored {}", name.bytes().map(|byte| format!("{byte:02x}")).collect::<String>());
    let stored_name = match std::env::var("FAULT").unwrap().as_str() {
        "cut" => name.chars().take(255).collect(),
        "drop" => name.replace('\0', ""),
        _ => name.to_owned(),
    };
    NAMES.lock().unwrap().insert(key, stored_name);
    Ok(())
}
