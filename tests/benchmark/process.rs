//! A process's memory and CPU time, as the kernel counts them. The sealed node's processes are all in `/proc`.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context as _, Result};
use kube::api::DynamicObject;

/// Linux's `USER_HZ`.
const TICKS_A_SECOND: f64 = 100.0;

pub struct Process(PathBuf);

struct Stat {
    id: u32,
    parent: u32,
    ticks: f64,
}

impl Process {
    pub fn with_id(id: u32) -> Self {
        Self(format!("/proc/{id}").into())
    }

    /// The one that runs `program` with a path inside `folder` among its arguments.
    pub fn serving(program: &str, folder: &Path) -> Result<Self> {
        let (first, folder) = (format!("{program}\0"), format!("{}/", folder.display()));
        Self::find("cmdline", |line| line.starts_with(&first) && line.contains(&folder))
            .with_context(|| format!("no {program} runs in {folder}"))
    }

    /// The one in a pod's container, which has started no other.
    pub fn of(pod: &DynamicObject) -> Result<Self> {
        let container = pod.data["status"]["containerStatuses"][0]["containerID"].as_str().unwrap_or_default();
        let (_, id) = container.split_once("://").context("the pod has no container")?;
        Self::find("cgroup", |groups| groups.contains(id)).with_context(|| format!("nothing runs in {container}"))
    }

    fn find(file: &str, fits: impl Fn(&str) -> bool) -> Option<Self> {
        Self::all().find(|process| process.read(file).is_ok_and(|text| fits(&text)))
    }

    fn all() -> impl Iterator<Item = Self> {
        fs::read_dir("/proc").into_iter().flatten().flatten().map(|entry| Self(entry.path()))
    }

    /// In user and kernel mode, with its children's. The kernel adds only those that have ended, which a Runner's idle
    /// shims have not.
    pub fn cpu_seconds(&self) -> Result<f64> {
        let own = self.stat()?;
        let children = Self::all().filter_map(|process| process.stat().ok()).filter(|stat| stat.parent == own.id);
        Ok((own.ticks + children.map(|stat| stat.ticks).sum::<f64>()) / TICKS_A_SECOND)
    }

    fn stat(&self) -> Result<Stat> {
        let stat = self.read("stat")?;
        let (id, rest) = stat.split_once(" (").context("stat has no name")?;
        let (_, after_name) = rest.rsplit_once(") ").context("stat has no name")?;
        let fields = after_name.split(' ');
        Ok(Stat {
            id: id.parse()?,
            parent: fields.clone().nth(1).context("stat has no parent")?.parse()?,
            ticks: fields.skip(11).take(4).map(str::parse::<f64>).sum::<Result<_, _>>()?,
        })
    }

    pub fn resident_mib(&self) -> Result<f64> {
        self.mib("VmRSS:")
    }

    /// The most that was resident since [`Self::forget_peak`].
    pub fn peak_mib(&self) -> Result<f64> {
        self.mib("VmHWM:")
    }

    pub fn forget_peak(&self) -> Result<()> {
        Ok(fs::write(self.0.join("clear_refs"), "5")?)
    }

    fn mib(&self, field: &str) -> Result<f64> {
        let status = self.read("status")?;
        let kib = status.lines().find_map(|line| line.strip_prefix(field)?.strip_suffix("kB"));
        Ok(kib.context("the process has ended")?.trim().parse::<f64>()? / 1024.0)
    }

    fn read(&self, file: &str) -> Result<String> {
        let path = self.0.join(file);
        fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))
    }
}
