//! Internal to tine: FSP text to a lossless tree.
