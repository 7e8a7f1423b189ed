fn main() {
    // `sqlx::migrate!` cannot tell cargo that a new file in this folder needs a rebuild.
    println!("cargo::rerun-if-changed=migrations");
}
