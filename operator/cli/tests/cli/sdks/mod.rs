//! Both SDKs, installed from their packages. Each test runs once in each language.

/// Makes a test in each language of each function, which takes the language.
macro_rules! in_each_language {
    ($($test:ident),+ $(,)?) => {
        $(mod $test {
            use remit_tests::sdks::Language;

            #[test]
            fn typescript() {
                super::$test(Language::TypeScript);
            }

            #[test]
            fn python() {
                super::$test(Language::Python);
            }
        })+
    };
}

mod refund;
mod replay;
mod runs;
mod service;
