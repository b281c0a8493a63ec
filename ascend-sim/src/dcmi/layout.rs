//! Which chips sit on which cards.

use std::sync::LazyLock;

use ascend_sys::dcmi::DCMI_ERR_CODE_INNER_ERR;

use crate::Machine;
use crate::config::{Config, Family, config, variable};
use crate::entry::Outcome;

/// Which of DCMI's two sets of functions starts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Generation {
    /// `dcmi_*`, as on every chip before Ascend 950.
    First,
    /// `dcmiv2_*`, as on Ascend 950. It needs CANN 9.
    Second,
    /// Neither: both refuse to start.
    Neither,
}

const GENERATIONS: [(Generation, &str); 3] = [
    (Generation::First, "1"),
    (Generation::Second, "2"),
    (Generation::Neither, "none"),
];

/// One device, as DCMI describes it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
pub struct Chip {
    pub(super) card: u32,
    pub(super) physical_id: u32,
    pub(super) pci: Option<String>,
    pub(super) health: u32,
}

impl Chip {
    /// A healthy device that is not on PCI. Chips of one card are numbered in the order given.
    pub fn new(card: u32, physical_id: u32) -> Self {
        Self {
            card,
            physical_id,
            pci: None,
            health: 0,
        }
    }

    /// Sets the PCI address, such as `0000:c1:00.0`.
    pub fn pci(mut self, address: impl Into<String>) -> Self {
        self.pci = Some(address.into());
        self
    }

    /// Sets DCMI's health code: 0 is fine, and 1 to 3 are alarms of rising severity.
    pub fn health(mut self, code: u32) -> Self {
        self.health = code;
        self
    }

    /// Domain, bus, slot and function.
    pub(super) fn address(&self) -> Option<[u32; 4]> {
        let parts = self.pci.as_ref()?.split([':', '.']);
        let numbers: Option<Vec<_>> = parts
            .map(|part| u32::from_str_radix(part, 16).ok())
            .collect();
        numbers?.try_into().ok()
    }

    fn text(&self) -> String {
        let pci = self
            .pci
            .as_ref()
            .map_or(String::new(), |pci| format!(",pci={pci}"));
        format!(
            "card={},physical={},health={}{pci}",
            self.card, self.physical_id, self.health
        )
    }

    fn parse(text: &str) -> Option<Self> {
        let (mut card, mut physical_id, mut pci, mut health) = (None, None, None, 0);
        for field in text.split(',') {
            match field.trim().split_once('=')? {
                ("card", id) => card = Some(id.parse().ok()?),
                ("physical", id) => physical_id = Some(id.parse().ok()?),
                ("pci", address) => pci = Some(address.to_owned()),
                ("health", code) => health = code.parse().ok()?,
                _ => return None,
            }
        }
        let chip = Self {
            card: card?,
            physical_id: physical_id?,
            pci,
            health,
        };
        (chip.pci.is_none() || chip.address().is_some()).then_some(chip)
    }

    /// Device `id` of a usual host. As on real ones, PCI order is not device order, and a card's id
    /// need not be its device's.
    fn usual(family: Family, id: u32) -> Self {
        const BUSES: [u32; 8] = [0xc1, 0xc2, 0x81, 0x82, 0x01, 0x02, 0x41, 0x42];
        let bus = BUSES[id as usize % BUSES.len()] + id / 8 * 2;
        let address = format!("0000:{bus:02x}:00.0");
        match family {
            Family::Ascend910 | Family::A2 => Self::new(id, id).pci(address),
            Family::A3 => Self::new(id / 2, id).pci(address),
            Family::Ascend310P => Self::new(1 + 3 * id, id).pci(address),
            Family::Ascend310B => Self::new(id, id),
        }
    }
}

impl Machine {
    /// Sets the devices, in the order of their logic ids, and so their number.
    pub fn chips(self, chips: impl IntoIterator<Item = Chip>) -> Self {
        let chips: Vec<_> = chips.into_iter().map(|chip| chip.text()).collect();
        self.devices(chips.len() as u32)
            .env("ASCEND_SIM_CHIPS", chips.join(";"))
    }

    /// Sets which generation of DCMI starts.
    pub fn dcmi(self, generation: Generation) -> Self {
        let named = GENERATIONS.iter().find(|(known, _)| *known == generation);
        self.env("ASCEND_SIM_DCMI", named.map_or("", |(_, name)| name))
    }
}

pub(super) struct Layout {
    pub(super) config: &'static Config,
    pub(super) generation: Generation,
    /// By logic id.
    pub(super) chips: Vec<Chip>,
}

impl Layout {
    pub(super) fn get() -> Outcome<&'static Self> {
        static LAYOUT: LazyLock<Result<Layout, String>> = LazyLock::new(|| {
            // DCMI has no call that gives a message.
            Layout::from_environment().inspect_err(|message| eprintln!("ascend-sim: {message}"))
        });
        LAYOUT
            .as_ref()
            .map_err(|message| failure!(DCMI_ERR_CODE_INNER_ERR, "{message}"))
    }

    fn from_environment() -> Result<Self, String> {
        let config = config().map_err(|failure| failure.message)?;
        let generation = variable("ASCEND_SIM_DCMI", "1, 2 or none", |text| {
            Some(GENERATIONS.iter().find(|(_, name)| *name == text)?.0)
        })?;
        let valid = format!(
            "{} devices, as ASCEND_SIM_DEVICES says, like card=0,physical=0,pci=0000:c1:00.0 with ; between them",
            config.devices
        );
        let chips = variable("ASCEND_SIM_CHIPS", &valid, |text| {
            let chips: Option<Vec<_>> = text.split_terminator(';').map(Chip::parse).collect();
            chips.filter(|chips| chips.len() == config.devices as usize)
        })?;
        let usual = || {
            (0..config.devices)
                .map(|id| Chip::usual(config.family, id))
                .collect()
        };
        Ok(Self {
            config,
            generation: generation.unwrap_or(Generation::First),
            chips: chips.unwrap_or_else(usual),
        })
    }

    /// The logic ids of a card's chips.
    pub(super) fn on_card(&self, card: i32) -> impl Iterator<Item = usize> {
        (0..self.chips.len()).filter(move |id| u32::try_from(card) == Ok(self.chips[*id].card))
    }
}
