//! Groups of scripts, by region and by use.
//!
//! A regional group contains scripts in modern use, and `historic` contains all others.

pub(super) struct ScriptGroup {
    pub name: &'static str,
    /// The ISO 15924 code of the group, if any.
    pub code: Option<&'static str>,
    /// The script names, separated by spaces.
    pub scripts: &'static str,
}

const fn define_group(name: &'static str, scripts: &'static str) -> ScriptGroup {
    ScriptGroup { name, code: None, scripts }
}

pub(super) const SCRIPT_GROUPS: [ScriptGroup; 13] = [
    define_group("european", "Latin Greek Cyrillic Armenian Georgian"),
    define_group("middle-eastern", "Arabic Hebrew Syriac Mandaic Samaritan Yezidi"),
    define_group(
        "south-asian",
        "Devanagari Bengali Gurmukhi Gujarati Oriya Tamil Telugu Kannada Malayalam Sinhala Thaana \
         Chakma Gunjala_Gondi Gurung_Khema Kirat_Rai Lepcha Limbu Masaram_Gondi Meetei_Mayek Mro \
         Nag_Mundari Newa Ol_Chiki Ol_Onal Saurashtra Sora_Sompeng Sunuwar Syloti_Nagri Tangsa \
         Tolong_Siki Toto Wancho Warang_Citi",
    ),
    define_group("central-asian", "Tibetan Mongolian"),
    define_group(
        "southeast-asian",
        "Thai Lao Myanmar Khmer Balinese Batak Buginese Buhid Cham Hanifi_Rohingya Hanunoo \
         Javanese Kayah_Li New_Tai_Lue Nyiakeng_Puachue_Hmong Pahawh_Hmong Pau_Cin_Hau Rejang \
         Sundanese Tagalog Tagbanwa Tai_Le Tai_Tham Tai_Viet Tai_Yo",
    ),
    define_group("east-asian", "Han Hiragana Katakana Hangul Bopomofo Yi Lisu Miao"),
    define_group(
        "african",
        "Ethiopic Tifinagh Nko Vai Adlam Bamum Bassa_Vah Beria_Erfe Coptic Garay Medefaidrin \
         Mende_Kikakui Osmanya",
    ),
    define_group("american", "Canadian_Aboriginal Cherokee Osage Deseret"),
    define_group("notations", "Braille Duployan Shavian SignWriting"),
    define_group(
        "historic",
        "Ahom Anatolian_Hieroglyphs Avestan Bhaiksuki Brahmi Carian Caucasian_Albanian Chorasmian \
         Cuneiform Cypriot Cypro_Minoan Dives_Akuru Dogra Egyptian_Hieroglyphs Elbasan Elymaic \
         Glagolitic Gothic Grantha Hatran Imperial_Aramaic Inscriptional_Pahlavi \
         Inscriptional_Parthian Jurchen Kaithi Kawi Kharoshthi Khitan_Small_Script Khojki \
         Khudawadi Linear_A Linear_B Lycian Lydian Mahajani Makasar Manichaean Marchen \
         Meroitic_Cursive Meroitic_Hieroglyphs Modi Multani Nabataean Nandinagari Nushu Ogham \
         Old_Hungarian Old_Italic Old_North_Arabian Old_Permic Old_Persian Old_Sogdian \
         Old_South_Arabian Old_Turkic Old_Uyghur Palmyrene Phags_Pa Phoenician Proto_Cuneiform \
         Psalter_Pahlavi Runic Seal Sharada Siddham Sidetic Sogdian Soyombo Takri Tangut Tirhuta \
         Todhri Tulu_Tigalari Ugaritic Vithkuqi Zanabazar_Square",
    ),
    ScriptGroup { name: "japanese", code: Some("Jpan"), scripts: "Han Hiragana Katakana" },
    ScriptGroup { name: "kana", code: Some("Hrkt"), scripts: "Hiragana Katakana" },
    ScriptGroup { name: "korean", code: Some("Kore"), scripts: "Hangul Han" },
];
