//! The chips of a host that pods hold slices of.

use std::collections::BTreeMap;

use ascend_sched::ChipSet;

use super::Ledger;
use crate::kube::state::nodes::Slot;
use crate::kube::vnpu::Chip;

impl Ledger {
    /// The chips, by id, that have slices and could take more: they are healthy, and no pod holds them
    /// whole. The slice of the pod `except` is left out.
    pub(crate) fn cut_chips(&self, slot: Slot, except: Option<&str>) -> BTreeMap<u32, Chip<'_>> {
        let mut chips = BTreeMap::new();
        let (Some(kind), Some(node)) = (self.nodes[slot].chip_kind(), &self.usage[slot].chips)
        else {
            return chips;
        };
        let mut open = node.chips() - node.unhealthy();
        for entry in self
            .occupants(slot)
            .filter(|entry| except != Some(entry.uid()))
        {
            let template = entry.template.and_then(|name| kind.template(name));
            let (Some(template), Some(id)) = (template, entry.chips.iter().next()) else {
                open -= entry.chips;
                continue;
            };
            let is_there = entry.pod.is_bound() && entry.chips_in_use() == entry.chips;
            let group = entry.pod.core_group.filter(|_| is_there);
            chips
                .entry(id)
                .or_insert_with(|| Chip::new(kind))
                .cut(template, group);
        }
        chips.retain(|&id, _| open.contains(id));
        chips
    }

    /// Whether the other pods on this chip leave room for the pod's slice. `None` if no other pod has a
    /// slice of the chip.
    pub(super) fn has_room_for_slice(
        &self,
        slot: Slot,
        uid: &str,
        chip: ChipSet,
        template: &str,
    ) -> Option<bool> {
        let template = self.nodes[slot].chip_kind()?.template(template)?;
        let chips = self.cut_chips(slot, Some(uid));
        Some(chips.get(&chip.iter().next()?)?.lacks(template).is_none())
    }
}
