//! Light stemmers for Hindi (Ananthakrishnan Ramanathan and Durgesh Rao) and Bengali (Jacques Savoy).

use super::word::Edit;

/// The longest come first.
const HINDI: &str = "ाएंगी ाएंगे ाऊंगी ाऊंगा ाइयाँ ाइयों ाइयां \
    ाएगी ाएगा ाओगी ाओगे एंगी ेंगी एंगे ेंगे ूंगी ूंगा ातीं नाओं नाएं ताओं ताएं ियाँ ियों ियां \
    ाकर ाइए ाईं ाया ेगी ेगा ोगी ोगे ाने ाना ाते ाती ाता तीं ाओं ाएं ुओं ुएं ुआं \
    कर ाओ िए ाई ाए ने नी ना ते ीं ती ता ाँ ां ों ें ो े ू ु ी ि ा";

/// The longest come first.
const BENGALI: &str = "ি\u{9DF}াছিলাম িতেছিলাম িতেছিলেন ইতেছিলেন ি\u{9DF}াছিলেন ই\u{9DF}াছিলেন \
    িতেছিলি িতেছিলে ি\u{9DF}াছিলা ি\u{9DF}াছিলে িতেছিলা ি\u{9DF}াছিলি \u{9DF}েদেরকে \
    িতেছিস িতেছেন ি\u{9DF}াছিস ি\u{9DF}াছেন েছিলাম েছিলেন েদেরকে \
    িতেছি িতেছা িতেছে ছিলাম ছিলেন ি\u{9DF}াছি ি\u{9DF}াছা ি\u{9DF}াছে েছিলে েছিলা \u{9DF}েদের দেরকে \
    িলাম িলেন িতাম িতেন িবেন ছিলি ছিলে ছিলা তেছে িতেছ খানা খানি গুলো গুলি \u{9DF}েরা েদের \
    লাম িলি ইলি িলে ইলে লেন িলা ইলা তাম িতি ইতি িতে ইতে তেন িতা িবা ইবা িবি ইবি বেন িবে ইবে ছেন \u{9DF}োন \u{9DF}ের েরা দের \
    িস েন লি লে লা তি তে তা বি বে বা ছি ছা ছে ুন ুক টা টি নি ের রা কে ি ী া ো ে ব ত";

pub(super) fn hindi(word: &mut String) {
    word.strip_leaving(2, HINDI);
}

pub(super) fn bengali(word: &mut String) {
    word.strip_leaving(2, BENGALI);
}
