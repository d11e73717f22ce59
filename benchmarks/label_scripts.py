"""What an analyst would write in place of `label`. Usage: label_scripts.py MODEL TABLE OUT.csv"""

import sys

import pandas as pd


def forest(table, classes, known):
    from sklearn.ensemble import RandomForestClassifier

    features = pd.get_dummies(table)
    model = RandomForestClassifier(random_state=0).fit(features[known], classes[known])
    return model.predict(features)


def tf_idf(table, classes, known):
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression

    features = TfidfVectorizer(sublinear_tf=True).fit_transform(table["text"].fillna(""))
    model = LogisticRegression(class_weight="balanced")
    model.set_params(**({"alpha": 1 / 30} if "alpha" in model.get_params() else {"C": 30}))
    return model.fit(features[known], classes[known]).predict(features)


if __name__ == "__main__":
    name, path, out = sys.argv[1:]
    table = pd.read_excel(path) if path.endswith(".xlsx") else pd.read_csv(path)
    model = {"forest": forest, "tf-idf": tf_idf}[name]
    predicted = model(table.drop(columns="class"), table["class"], table["class"].notna().values)
    table.assign(predicted=predicted).to_csv(out, index=False)
