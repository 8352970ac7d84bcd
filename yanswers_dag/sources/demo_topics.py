"""What the made-up home brewers talk about."""

# Each category's subjects, which are also its tags, and the advice that its answers give.
TOPICS = {
    "hops": (
        ["citra hops", "dry hopping", "cascade hops", "whirlpool hops", "hop bitterness"],
        ["add the hops later in the boil", "check the alpha acid", "keep the pellets frozen"],
    ),
    "yeast": (
        ["a yeast starter", "dry yeast", "kveik", "harvested yeast", "a high pitch rate"],
        ["pitch more cells", "rehydrate the yeast first", "give the starter another day"],
    ),
    "fermentation": (
        ["a blow-off tube", "a diacetyl rest", "cold crashing", "a hydrometer", "an airlock"],
        ["hold the temperature steady", "take two gravity readings", "wait one more week"],
    ),
    "mashing": (
        ["a step mash", "batch sparging", "brew in a bag", "a decoction", "rice hulls"],
        ["mash at 66 °C for an hour", "stir the grain bed", "slow down the sparge"],
    ),
    "bottling": (
        ["priming sugar", "swing-top bottles", "bottle conditioning", "a bench capper", "corks"],
        ["weigh the sugar", "keep the bottles warm for two weeks", "leave less headspace"],
    ),
    "kegging": (
        ["forced carbonation", "a ball lock keg", "a CO2 regulator", "a kegerator", "nitrogen"],
        ["use a longer beer line", "lower the serving pressure", "replace the O-rings"],
    ),
    "malt": (
        ["crystal malt", "roasted barley", "flaked oats", "malt extract", "smoked malt"],
        ["crush the grain finer", "keep it under a tenth of the grist", "steep it cold"],
    ),
    "water": (
        ["gypsum", "hard water", "campden tablets", "a pH meter", "calcium chloride"],
        ["get a water report", "dilute with distilled water", "aim for a pH of 5.3"],
    ),
    "sanitation": (
        ["no-rinse sanitiser", "bleach", "iodophor", "a scratched bucket", "oxygen cleaner"],
        ["clean before you sanitise", "take the tap apart", "replace the old tubing"],
    ),
    "equipment": (
        ["a wort chiller", "an electric kettle", "a glass carboy", "a pump", "a propane burner"],
        ["buy a size larger", "choose stainless steel", "test it with plain water first"],
    ),
    "recipes": (
        ["coffee beans", "orange peel", "oak chips", "lactose", "wild honey"],
        ["try a small batch first", "change one thing at a time", "taste it every few days"],
    ),
    "souring": (
        ["kettle souring", "brettanomyces", "lactobacillus", "a used barrel", "sour cherries"],
        ["keep oxygen out", "blend it with a younger batch", "let it age for a year"],
    ),
}
# For each topic in turn, the share of its readers who may feel like joining in.
CHATTINESS = [0.9, 0.6, 0.65, 0.5, 0.8, 0.55, 0.7, 0.4, 0.85, 1.0, 1.0, 0.5]
STYLES = ["IPA", "stout", "lager", "saison", "porter", "pale ale", "wheat beer", "barley wine"]

# The first gap takes a subject and the second a style.
TITLES = [
    "How should I use {} in my {}?",
    "Is it worth trying {} for my next {}?",
    "What would {} do to my {}?",
    "Any advice on {} for a first {}?",
    "Can I blame {} for the odd taste of my {}?",
    "What can replace {} in this {} recipe?",
]
BODIES = [
    "I have never tried {} before, and this {} is only my third batch.",
    "A friend swears by {}, but my last {} came out flat and thin. What am I missing?",
    "The books disagree about {}. I am brewing twenty litres of {} this weekend.",
    "I changed nothing but {}, and now the {} is cloudy. Will it clear, or should I start again?",
]
# The first gap takes a subject and the second a piece of advice.
ANSWERS = [
    "With {}, {}.",
    "I had the same trouble with {}. What worked for me was to {}.",
    "Do not worry too much about {}. Just {}, and take notes so that you can repeat it.",
    "After many batches with {}, my advice is to {}. It matters more than the recipe does.",
]
DETAILS = [
    "The effect is small at first and grows as the beer ages.",
    "I split a batch in two to be sure, and could tell the halves apart blind.",
    "Measure before and after, because the figures in books assume a larger brewery than yours.",
    "If that changes nothing, the cause lies earlier in the brew day.",
]

FIRST_NAMES = (
    "Ada Bo Cleo Dev Elin Femi Gus Hana Ivo Jun Kit Lena Milo Nia Omar Pia Quin Rosa Sami Tess "
    "Uma Vik Wren Xavi Yara Zed Anouk Bram Cyra Dara Emil Freya Goran Hugo Ines Jonas Kira Lior"
)
LAST_NAMES = (
    "Amberly Barrelton Copperpot Draughtly Firkin Gristwood Hopwell Kettleby Ladlow Maltby "
    "Oastman Pintner Ryeford Spargeon Tunstall Wortley Alewyn Bungard Caskell Dregson Flagonne"
)
