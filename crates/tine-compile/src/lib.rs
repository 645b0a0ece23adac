//! Internal to tine: FSP trees to networks and properties.
