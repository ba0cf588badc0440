fn main() {
    napi_build::setup();
    // napi-derive writes the typings of all that it exports to this folder, where scripts/typings/ reads them.
    println!("cargo::rustc-env=NAPI_TYPE_DEF_TMP_FOLDER={}", std::env::var("OUT_DIR").unwrap_or_default());
}
