//! A folder for one test, which is removed afterwards.

use std::path::PathBuf;

pub struct TestFolder(pub PathBuf);

impl TestFolder {
    pub fn new(name: &str) -> std::io::Result<Self> {
        let path = std::env::temp_dir().join(format!("opencl-napi-{name}-{}", std::process::id()));
        std::fs::create_dir_all(&path).map(|()| Self(path))
    }

    /// Writes files of one line each under `folder`.
    #[cfg(target_os = "linux")]
    pub fn write(&self, folder: &str, files: &[(&str, &str)]) -> std::io::Result<()> {
        for (name, line) in files {
            let path = self.0.join(folder).join(name);
            std::fs::create_dir_all(path.parent().unwrap_or(&self.0))?;
            std::fs::write(path, format!("{line}\n"))?;
        }
        Ok(())
    }
}

impl Drop for TestFolder {
    fn drop(&mut self) {
        // A folder that stays behind fails no test.
        let _ = std::fs::remove_dir_all(&self.0);
    }
}
